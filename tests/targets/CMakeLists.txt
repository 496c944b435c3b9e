# The core and I/O tests for another processor or C library; scripts/test-target configures this.
# It reads the suite's own lists, with these stand-ins for WeftTesting.cmake: each program is built
# once, with no sanitiser, by the host's weftc, and against the runner that stands in for cmocka.
set(tests "${PROJECT_SOURCE_DIR}/tests")
set(WEFT_TEST_BACKENDS epoll)

add_library(target_runner STATIC "${tests}/portable/runner/runner.c")
target_include_directories(target_runner PUBLIC "${tests}/portable/runner")
add_library(PkgConfig::cmocka ALIAS target_runner)

# With 64-bit offsets on a 32-bit system, glibc has other names for some calls that tests wrap.
function(wrap_large_file_calls target)
  get_target_property(libraries ${target} LINK_LIBRARIES)
  foreach(call fcntl fstat lstat mmap open readdir)
    list(TRANSFORM libraries REPLACE "--wrap=${call}$" "--wrap=${call}64")
    target_compile_definitions(${target} PRIVATE
      __wrap_${call}=__wrap_${call}64 __real_${call}=__real_${call}64)
  endforeach()
  set_target_properties(${target} PROPERTIES LINK_LIBRARIES "${libraries}")
endfunction()

function(weft_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "WITHOUT_WEFTC;EACH_BACKEND" TIMEOUT
                        "SOURCES;ENVIRONMENT;BUILDS;OPTIONS;LIBRARIES;LABELS")
  # The lists set properties on these names.
  add_library(${name}_plain INTERFACE)
  add_executable(${name} EXCLUDE_FROM_ALL ${arg_UNPARSED_ARGUMENTS} ${arg_SOURCES})
  if(arg_WITHOUT_WEFTC)
    target_link_libraries(${name} PRIVATE weft)
  else()
    weft_enable(${name})
  endif()
  target_link_libraries(${name} PRIVATE target_runner Threads::Threads ${arg_LIBRARIES})
  target_include_directories(${name} PRIVATE "${PROJECT_SOURCE_DIR}/src" "${tests}")
  target_compile_definitions(${name} PRIVATE _GNU_SOURCE)
  target_compile_options(${name} PRIVATE ${arg_OPTIONS})
  # fs_large_offsets stands for a program that does not ask for them.
  if(WEFT_LARGE_FILES AND NOT name STREQUAL fs_large_offsets)
    target_compile_definitions(${name} PRIVATE ${WEFT_LARGE_FILES})
    wrap_large_file_calls(${name})
  endif()
  if(long IN_LIST arg_LABELS)
    return()
  endif()
  add_dependencies(target_tests ${name})
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES TIMEOUT 120 ENVIRONMENT "${arg_ENVIRONMENT}")
endfunction()

foreach(unused weft_add_long_run weft_add_python_test weft_add_sanitized_program)
  function(${unused})
  endfunction()
endforeach()

add_custom_target(target_tests)
foreach(folder support core sync os backend portable stream net fs process thread)
  add_subdirectory("${tests}/${folder}" ${folder})
endforeach()

# These count allocations, so they need the library to keep no spares, as under AddressSanitizer.
foreach(test stream_arms stream_writing)
  target_link_options(${test} PRIVATE LINKER:--defsym=__asan_init=main)
endforeach()
