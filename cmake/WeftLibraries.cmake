# weft_add_libraries(TARGET FILE NAME INCLUDE_FOLDER)
#
# Makes the objects of TARGET_objects into libFILE.a and libFILE.so. The build knows them as TARGET
# and TARGET_shared, and users as weft::NAME and weft::NAME_shared.
function(weft_add_libraries target file name include_folder)
  add_library(${target} STATIC $<TARGET_OBJECTS:${target}_objects>)
  add_library(${target}_shared SHARED $<TARGET_OBJECTS:${target}_objects>)
  foreach(kind "" _shared)
    add_library(weft::${name}${kind} ALIAS ${target}${kind})
    target_include_directories(${target}${kind} INTERFACE "$<BUILD_INTERFACE:${include_folder}>")
    set_target_properties(${target}${kind} PROPERTIES
      OUTPUT_NAME ${file}
      EXPORT_NAME ${name}${kind})
  endforeach()
  set_target_properties(${target}_shared PROPERTIES
    VERSION ${PROJECT_VERSION}
    SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

  # Mach-O has no version scripts, and refuses undefined symbols unasked.
  if(NOT APPLE)
    set(exports "${PROJECT_SOURCE_DIR}/cmake/exports.map")
    set_target_properties(${target}_shared PROPERTIES LINK_DEPENDS "${exports}")
    # A thread that outlives its loop, as for an abandoned lookup, must keep its code.
    target_link_options(${target}_shared PRIVATE "LINKER:--version-script,${exports},-z,nodelete")
  endif()
  # FreeBSD leaves `environ` for the program to define, and clang the sanitisers' functions.
  if(CMAKE_SYSTEM_NAME STREQUAL Linux AND NOT CMAKE_C_FLAGS MATCHES "-fsanitize=")
    target_link_options(${target}_shared PRIVATE LINKER:--no-undefined)
  endif()
endfunction()
