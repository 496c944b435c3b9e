include(WeftTesting)

weft_add_sanitized_library(asan)
weft_add_sanitized_library(tsan)
weft_add_sanitized_library(debug)
foreach(program weftc echo echo_load events events_macros)
  weft_add_sanitized_program(${program})
endforeach()

foreach(folder support core io weftc package)
  if(EXISTS "${CMAKE_CURRENT_SOURCE_DIR}/${folder}/CMakeLists.txt")
    add_subdirectory(${folder})
  endif()
endforeach()
