# How tests are declared. The plain build stays as it ships; the tests get sanitised copies beside
# it: weft_asan, weft_tsan, weft_debug, weftc_asan, and NAME_asan for each example.

find_package(PkgConfig REQUIRED)
pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)
find_package(Python3 REQUIRED COMPONENTS Interpreter)

set(WEFT_FLAGS_asan -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
set(WEFT_FLAGS_tsan -fsanitize=thread)
set(WEFT_FLAGS_debug -fsanitize=undefined -fno-sanitize-recover=all -O0)

# Gives `copy` the sources and settings of `original`, and builds it with `sanitizer`.
function(_weft_copy_target copy original sanitizer)
  get_target_property(folder ${original} SOURCE_DIR)
  get_target_property(sources ${original} SOURCES)
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY "${folder}")
    target_sources(${copy} PRIVATE "${source}")
  endforeach()
  foreach(property C_STANDARD COMPILE_DEFINITIONS COMPILE_OPTIONS INCLUDE_DIRECTORIES LINK_LIBRARIES)
    get_property(value TARGET ${original} PROPERTY ${property})
    list(TRANSFORM value REPLACE "^weft$" weft_${sanitizer})
    set_property(TARGET ${copy} PROPERTY ${property} ${value})
  endforeach()
  target_compile_options(${copy} PRIVATE -O1 PUBLIC ${WEFT_FLAGS_${sanitizer}} -UNDEBUG)
  target_link_options(${copy} PUBLIC ${WEFT_FLAGS_${sanitizer}})
  # Editors and linters should see each file once.
  set_target_properties(${copy} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
endfunction()

# weft_add_sanitized_library(asan|tsan|debug) makes weft_asan and so on. Their flags reach their users.
function(weft_add_sanitized_library sanitizer)
  add_library(weft_${sanitizer} STATIC)
  _weft_copy_target(weft_${sanitizer} weft_objects ${sanitizer})
  target_include_directories(weft_${sanitizer} INTERFACE "${PROJECT_SOURCE_DIR}/include")
  target_link_libraries(weft_${sanitizer} PUBLIC Threads::Threads)
endfunction()

# weft_add_sanitized_program(TARGET) makes TARGET_asan.
function(weft_add_sanitized_program target)
  add_executable(${target}_asan)
  _weft_copy_target(${target}_asan ${target} asan)
  get_target_property(definitions ${target} COMPILE_DEFINITIONS)
  if(WEFT_EDITOR IN_LIST definitions)
    weft_enable(${target}_asan LIBRARY weft_asan)
  endif()
endfunction()

function(_weft_set_test_properties test timeout labels)
  if(NOT timeout)
    set(timeout 120)
  endif()
  set_tests_properties(${test} PROPERTIES TIMEOUT ${timeout} LABELS "${labels}")
  set_property(TEST ${test} APPEND PROPERTY ENVIRONMENT
    ASAN_OPTIONS=detect_stack_use_after_return=1
    TSAN_OPTIONS=halt_on_error=1
    UBSAN_OPTIONS=print_stacktrace=1)
endfunction()

# weft_add_test(NAME SOURCES... [BUILDS asan|tsan|debug|plain...] [WITHOUT_WEFTC]
#               [OPTIONS flag...] [LIBRARIES item...] [TIMEOUT seconds] [LABELS label...])
#
# A cmocka program, compiled through weftc, with src/ and tests/ on its include path. It is built
# and run once for each of BUILDS, by default only asan (AddressSanitizer and UBSan). The frame pool
# stands aside under asan; debug (UBSan at -O0) and plain (as shipped) run it. The asan build is the
# target NAME, the others NAME_BUILD.
# The label `long` moves a test from `make test` to `make test-long`.
function(weft_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg WITHOUT_WEFTC TIMEOUT "SOURCES;BUILDS;OPTIONS;LIBRARIES;LABELS")
  if(NOT arg_BUILDS)
    set(arg_BUILDS asan)
  endif()
  set(is_first ON)
  foreach(build IN LISTS arg_BUILDS)
    string(REGEX REPLACE "_asan$" "" target ${name}_${build})
    string(REGEX REPLACE "_plain$" "" library weft_${build})
    add_executable(${target} ${arg_UNPARSED_ARGUMENTS} ${arg_SOURCES})
    if(arg_WITHOUT_WEFTC)
      target_link_libraries(${target} PRIVATE ${library})
    else()
      weft_enable(${target} LIBRARY ${library})
    endif()
    target_link_libraries(${target} PRIVATE PkgConfig::cmocka Threads::Threads ${arg_LIBRARIES})
    target_include_directories(${target} PRIVATE
      "${PROJECT_SOURCE_DIR}/src" "${PROJECT_SOURCE_DIR}/tests")
    target_compile_definitions(${target} PRIVATE _GNU_SOURCE)
    target_compile_options(${target} PRIVATE ${arg_OPTIONS})
    set_target_properties(${target} PROPERTIES EXPORT_COMPILE_COMMANDS ${is_first})
    set(is_first OFF)
    add_test(NAME ${target} COMMAND ${target})
    _weft_set_test_properties(${target} "${arg_TIMEOUT}" "${arg_LABELS}")
  endforeach()
endfunction()

# weft_add_python_test(NAME FILE [ENVIRONMENT name=value...] [TIMEOUT seconds] [LABELS label...])
#
# Runs the unittest cases of FILE, with tests/ on the module path. Besides ENVIRONMENT, it gets:
#   WEFTC            weftc, sanitised
#   WEFT_LIBRARY     libweft.a, not sanitised, so that any compiler can link it
#   WEFT_INCLUDE     the folder of weft.h
#   WEFT_SOURCE_DIR  the checkout
#   WEFT_BUILD_DIR   the build folder
function(weft_add_python_test name file)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" TIMEOUT "ENVIRONMENT;LABELS")
  add_test(NAME ${name} COMMAND Python3::Interpreter -B -m unittest -v "${file}"
           WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
  _weft_set_test_properties(${name} "${arg_TIMEOUT}" "${arg_LABELS}")
  set_property(TEST ${name} APPEND PROPERTY ENVIRONMENT
    "PYTHONPATH=${PROJECT_SOURCE_DIR}/tests"
    "WEFTC=$<TARGET_FILE:weftc_asan>"
    "WEFT_LIBRARY=$<TARGET_FILE:weft>"
    "WEFT_INCLUDE=${PROJECT_SOURCE_DIR}/include"
    "WEFT_SOURCE_DIR=${PROJECT_SOURCE_DIR}"
    "WEFT_BUILD_DIR=${PROJECT_BINARY_DIR}"
    ${arg_ENVIRONMENT})
endfunction()
