file(GLOB sources CONFIGURE_DEPENDS core/*.c inspect/*.c io/*.c port/posix.c reactor/*.c thread/*.c)

# Both libraries are made of these objects.
add_library(weft_objects OBJECT ${sources})
target_include_directories(weft_objects PRIVATE "${PROJECT_SOURCE_DIR}/include" .)
target_compile_definitions(weft_objects PRIVATE _GNU_SOURCE WEFT__IS_LIBRARY)
# The opaque structs that users declare are read as private types.
target_compile_options(weft_objects PRIVATE -fno-strict-aliasing)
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

add_library(weft STATIC $<TARGET_OBJECTS:weft_objects>)
add_library(weft_shared SHARED $<TARGET_OBJECTS:weft_objects>)
foreach(library weft weft_shared)
  target_include_directories(${library} INTERFACE "${PROJECT_SOURCE_DIR}/include")
  target_link_libraries(${library} PRIVATE Threads::Threads ${optional_libraries})
endforeach()

# Before 1.0, any minor release may change the ABI.
set_target_properties(weft_shared PROPERTIES
  OUTPUT_NAME weft
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
# Mach-O has no symbol versions, and refuses undefined symbols unasked.
if(NOT APPLE)
  set(exports "${PROJECT_SOURCE_DIR}/cmake/exports.map")
  set_target_properties(weft_shared PROPERTIES LINK_DEPENDS "${exports}")
  target_link_options(weft_shared PRIVATE "LINKER:--version-script,${exports}")
endif()
# FreeBSD leaves `environ` for the program to define.
if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  target_link_options(weft_shared PRIVATE LINKER:--no-undefined)
endif()
