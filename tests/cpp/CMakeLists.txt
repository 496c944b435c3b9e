# The sanitisers of the two languages must come from one compiler.
if(CMAKE_C_COMPILER_ID MATCHES Clang AND NOT DEFINED CMAKE_CXX_COMPILER AND NOT DEFINED ENV{CXX})
  cmake_path(GET CMAKE_C_COMPILER FILENAME name)
  string(REPLACE clang clang++ name ${name})
  find_program(CMAKE_CXX_COMPILER NAMES ${name} clang++ REQUIRED)
endif()
enable_language(CXX)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
if(NOT DEFINED CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_C_COMPILER_LAUNCHER})
endif()

set(sources calls.cpp cancellation.cpp depth.cpp exceptions.cpp groups.cpp misuse.cpp results.cpp)
# clang 14 cannot compile a coroutine with UBSan's check of function types.
set_source_files_properties(main.cpp ${sources} PROPERTIES
  COMPILE_OPTIONS "-pedantic;$<$<CXX_COMPILER_ID:Clang>:-fno-sanitize=function>")

# test_compilers.py builds it in other ways.
weft_add_test(cpp ${sources} LIBRARIES test_support)

# One target with both languages, as a user's would be.
target_sources(cpp PRIVATE main.cpp peer.c)
weft_enable(cpp LIBRARY weft_asan)
target_include_directories(cpp PRIVATE .. "${PROJECT_SOURCE_DIR}/src")
target_compile_definitions(cpp PRIVATE _GNU_SOURCE)
target_compile_options(cpp PRIVATE ${WEFT_QUICK_FLAGS})

weft_add_python_test(cpp_compilers test_compilers.py TIMEOUT 600
                     ENVIRONMENT "WEFTC=$<TARGET_FILE:weftc>")
