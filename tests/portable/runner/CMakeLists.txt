# The tests that are in the macro form, built with nothing but a C compiler.
set(tests "${PROJECT_SOURCE_DIR}/tests")

add_library(portable_runner STATIC runner.c)
target_include_directories(portable_runner PUBLIC . "${tests}" "${PROJECT_SOURCE_DIR}/include")
target_compile_definitions(portable_runner PUBLIC _GNU_SOURCE)
target_link_libraries(portable_runner PUBLIC Threads::Threads)

# The virtual clock relies on the linker's --wrap, which macOS lacks. Renaming the functions in
# a copy of the port does the same.
add_library(portable_support OBJECT "${PROJECT_SOURCE_DIR}/src/os/posix/os.c"
  "${tests}/support/child.c" "${tests}/support/clock.c" "${tests}/support/test.c"
  "${tests}/support/trace.c")
target_include_directories(portable_support PUBLIC "${PROJECT_SOURCE_DIR}/src")
target_link_libraries(portable_support PUBLIC portable_runner)
foreach(function weft__os_now weft__os_rough_now weft__os_idle)
  set_property(SOURCE "${PROJECT_SOURCE_DIR}/src/os/posix/os.c"
               APPEND PROPERTY COMPILE_DEFINITIONS ${function}=__real_${function})
  set_property(SOURCE "${tests}/support/clock.c"
               APPEND PROPERTY COMPILE_DEFINITIONS __wrap_${function}=${function})
endforeach()

function(portable_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" LIBRARIES)
  list(TRANSFORM arg_UNPARSED_ARGUMENTS PREPEND "${tests}/")
  add_executable(${name} ${arg_UNPARSED_ARGUMENTS})
  target_link_libraries(${name} PRIVATE portable_runner ${arg_LIBRARIES})
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES TIMEOUT 120)
endfunction()

foreach(test core/macro_form core/misuse core/timer_heap sync/macro_form)
  string(REPLACE / _ name ${test})
  portable_test(${name} ${test}.c LIBRARIES portable_support weft)
endforeach()
foreach(topic files processes sockets waits)
  portable_test(portable_${topic} portable/${topic}.c portable/fixture.c LIBRARIES weft)
endforeach()
portable_test(portable_sockets_shared portable/sockets.c portable/fixture.c LIBRARIES weft_shared)
