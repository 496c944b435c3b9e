# Compiles a test's source once for all the programs that need it with the same flags.

# weft_test_objects(OUTPUT KIND SOURCES file... [WITHOUT_WEFTC] [DEFINITIONS name...]
#                   [OPTIONS flag...] [INCLUDES folder...] LIBRARIES target...)
#
# Sets OUTPUT to the objects of SOURCES. Calls with the same KIND, DEFINITIONS and OPTIONS share a
# file's object, which gets the INCLUDES and LIBRARIES of the first call. The first library is Weft.
function(weft_test_objects output kind)
  cmake_parse_arguments(PARSE_ARGV 2 arg WITHOUT_WEFTC ""
                        "SOURCES;DEFINITIONS;OPTIONS;INCLUDES;LIBRARIES")
  string(SHA1 flags "${arg_WITHOUT_WEFTC} ${arg_DEFINITIONS} ${arg_OPTIONS}")
  string(SUBSTRING ${flags} 0 6 flags)
  list(POP_FRONT arg_LIBRARIES weft)
  set(objects "")
  foreach(source IN LISTS arg_SOURCES)
    cmake_path(ABSOLUTE_PATH source NORMALIZE)
    cmake_path(RELATIVE_PATH source BASE_DIRECTORY "${PROJECT_SOURCE_DIR}" OUTPUT_VARIABLE path)
    string(MAKE_C_IDENTIFIER "${path}" path)
    set(target ${path}.${kind}.${flags})
    list(APPEND objects $<TARGET_OBJECTS:${target}>)
    if(TARGET ${target})
      continue()
    endif()

    add_library(${target} OBJECT EXCLUDE_FROM_ALL "${source}")
    if(arg_WITHOUT_WEFTC)
      target_link_libraries(${target} PRIVATE ${weft})
    else()
      weft_enable(${target} LIBRARY ${weft})
    endif()
    target_link_libraries(${target} PRIVATE ${arg_LIBRARIES})
    target_include_directories(${target} PRIVATE ${arg_INCLUDES})
    target_compile_definitions(${target} PRIVATE ${arg_DEFINITIONS})
    target_compile_options(${target} PRIVATE ${arg_OPTIONS})

    # Editors and linters should see each file once, and weftc needs a second compile for warnings.
    get_property(is_repeated GLOBAL PROPERTY WEFT_COMPILES_${path})
    set_property(GLOBAL PROPERTY WEFT_COMPILES_${path} ON)
    if(is_repeated OR NOT path MATCHES "^tests_")
      set_target_properties(${target} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
      if(NOT arg_WITHOUT_WEFTC)
        target_compile_options(${target} PRIVATE -w)
      endif()
    endif()
  endforeach()
  set(${output} ${objects} PARENT_SCOPE)
endfunction()
