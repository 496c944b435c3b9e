include(WeftTesting)

weft_add_sanitized_library(asan)
weft_add_sanitized_library(tsan)
weft_add_sanitized_library(debug)
foreach(program weftc echo echo_load events events_macros)
  weft_add_sanitized_program(${program})
endforeach()

add_subdirectory(support)
add_subdirectory(core)
add_subdirectory(io)
add_subdirectory(weftc)
add_subdirectory(package)
