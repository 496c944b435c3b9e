file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/os/freestanding/[^/]*$")

# Both libraries are made of these objects.
add_library(weft_objects OBJECT ${sources})
target_include_directories(weft_objects PRIVATE "${PROJECT_SOURCE_DIR}/include" .)
target_compile_definitions(weft_objects PRIVATE _GNU_SOURCE WEFT__IS_LIBRARY ${WEFT_LARGE_FILES})
# The opaque structs that users declare are read as private types.
target_compile_options(weft_objects PRIVATE -fno-strict-aliasing)
# Loading two pointers as one vector stalls when one of them has just been stored.
target_compile_options(weft_objects PRIVATE -fno-tree-slp-vectorize)
if(NOT APPLE)
  target_compile_options(weft_objects PRIVATE -fno-semantic-interposition)
endif()
set_target_properties(weft_objects PROPERTIES
  C_VISIBILITY_PRESET hidden
  POSITION_INDEPENDENT_CODE ON)

# Each optional library that is found defines WEFT_HAVE_<PART>.
find_package(PkgConfig)
set(optional_libraries)
macro(weft_use part)
  target_compile_definitions(weft_objects PRIVATE WEFT_HAVE_${part})
  list(APPEND optional_libraries PkgConfig::${part})
  list(APPEND WEFT_PRIVATE_LIBRARIES ${${part}_LDFLAGS})
endmacro()
macro(weft_use_optional part module)
  option(WEFT_${part} "Use ${module} if it is found" ON)
  if(WEFT_${part} AND PkgConfig_FOUND)
    pkg_check_modules(${part} IMPORTED_TARGET GLOBAL ${module})
  endif()
  if(WEFT_${part} AND ${part}_FOUND)
    weft_use(${part})
  endif()
endmacro()
if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  weft_use_optional(IO_URING liburing>=2.3)
  option(WEFT_LIBKQUEUE "Build the kqueue back end over libkqueue, to test it on Linux" OFF)
  if(WEFT_LIBKQUEUE)
    pkg_check_modules(LIBKQUEUE REQUIRED IMPORTED_TARGET GLOBAL libkqueue)
    weft_use(LIBKQUEUE)
  endif()
endif()
weft_use_optional(CARES libcares>=1.16)
target_link_libraries(weft_objects PRIVATE Threads::Threads ${optional_libraries})
list(JOIN WEFT_PRIVATE_LIBRARIES " " flags)
set(WEFT_PRIVATE_LIBRARIES "${flags}" PARENT_SCOPE)

weft_add_libraries(weft weft weft "${PROJECT_SOURCE_DIR}/include")
target_link_libraries(weft_shared PRIVATE Threads::Threads ${optional_libraries})
target_link_libraries(weft PRIVATE Threads::Threads)
# The imported targets exist only in this build, so the installed library lists their flags.
foreach(library IN LISTS optional_libraries)
  target_link_libraries(weft PRIVATE $<BUILD_INTERFACE:${library}>)
endforeach()
foreach(flag IN LISTS WEFT_PRIVATE_LIBRARIES)
  target_link_libraries(weft INTERFACE "$<INSTALL_INTERFACE:${flag}>")
endforeach()

# Two copies of the library in a process would each have their own tasks, so CMake refuses the mix.
set_target_properties(weft PROPERTIES INTERFACE_WEFT_STATIC_OR_SHARED static)
set_target_properties(weft_shared PROPERTIES INTERFACE_WEFT_STATIC_OR_SHARED shared)
set_target_properties(weft weft_shared PROPERTIES COMPATIBLE_INTERFACE_STRING WEFT_STATIC_OR_SHARED)
