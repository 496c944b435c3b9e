file(GLOB sources CONFIGURE_DEPENDS core/*.c io/*.c port/posix.c reactor/*.c)

# Both libraries are made of these objects.
add_library(weft_objects OBJECT ${sources})
target_include_directories(weft_objects PRIVATE "${PROJECT_SOURCE_DIR}/include" .)
target_compile_definitions(weft_objects PRIVATE _GNU_SOURCE)
# The opaque structs that users declare are read as private types.
target_compile_options(weft_objects PRIVATE -fno-strict-aliasing -fno-semantic-interposition)
set_target_properties(weft_objects PROPERTIES
  C_VISIBILITY_PRESET hidden
  POSITION_INDEPENDENT_CODE ON)

add_library(weft STATIC $<TARGET_OBJECTS:weft_objects>)
add_library(weft_shared SHARED $<TARGET_OBJECTS:weft_objects>)
foreach(library weft weft_shared)
  target_include_directories(${library} INTERFACE "${PROJECT_SOURCE_DIR}/include")
  target_link_libraries(${library} PRIVATE Threads::Threads)
endforeach()

# Before 1.0, any minor release may change the ABI.
set(exports "${PROJECT_SOURCE_DIR}/cmake/exports.map")
set_target_properties(weft_shared PROPERTIES
  OUTPUT_NAME weft
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
  LINK_DEPENDS "${exports}")
target_link_options(weft_shared PRIVATE "LINKER:--version-script=${exports}" LINKER:--no-undefined)
