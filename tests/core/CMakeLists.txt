# Each topic runs under the sanitisers, and again as shipped, with the frame pool on.
function(core_test topic)
  weft_add_test(core_${topic} ${topic}.c ${ARGN} BUILDS asan plain LIBRARIES test_support)
endfunction()

core_test(absolute_time)
core_test(calls OPTIONS -Wno-psabi)
core_test(cancellation)
core_test(capture)
core_test(clock)
core_test(convention)
core_test(depth BUILDS debug OPTIONS -O0)
core_test(durations)
core_test(fairness)
core_test(groups)
core_test(locals)
# Optimised, so that the sanitisers see the inline weft_yield too.
core_test(loop OPTIONS -O2)
core_test(macro_form WITHOUT_WEFTC)
core_test(misuse WITHOUT_WEFTC)
core_test(mixed_forms)
core_test(nurseries)
core_test(owned_groups)
core_test(race)
core_test(results WITHOUT_WEFTC OPTIONS -Wno-psabi)
core_test(scale)
core_test(scopes)
core_test(shielding)
core_test(sleep)
core_test(slices)
core_test(spawn_limited)
core_test(spawn_now)
core_test(spawning)
core_test(test_mode)
core_test(timeout)
core_test(timer_heap WITHOUT_WEFTC)
core_test(wakers BUILDS tsan)

weft_add_test(core_allocator allocator.c BUILDS debug plain LIBRARIES test_support
  -Wl,--wrap=weft__os_alloc,--wrap=weft__os_slab_alloc,--wrap=weft__os_slab_free)

weft_add_test(core_memory memory.c BUILDS plain LIBRARIES test_support)
weft_add_test(core_memory_long memory.c BUILDS plain LIBRARIES test_support
  OPTIONS -DSCOPES=10000000 LABELS long)

# The program replaces one of this library's functions. Both use the shared libweft.
if(NOT WEFT_TARGET_TESTS)
  add_library(interposed SHARED interposed.c)
  add_executable(core_interposition interposition.c)
  foreach(target interposed core_interposition)
    weft_enable(${target} LIBRARY weft_shared)
    target_include_directories(${target} PRIVATE ..)
    target_compile_definitions(${target} PRIVATE _GNU_SOURCE)
  endforeach()
  # Otherwise clang would bind the calls within the library to its own functions.
  target_compile_options(interposed PRIVATE -fsemantic-interposition)
  target_link_libraries(core_interposition PRIVATE interposed PkgConfig::cmocka ${CMAKE_DL_LIBS})
  add_test(NAME core_interposition COMMAND core_interposition)
endif()

add_executable(parked parked.c)
weft_enable(parked)

weft_add_python_test(core_headers test_headers.py)
weft_add_python_test(core_programs test_programs.py ENVIRONMENT
  "EVENTS=$<TARGET_FILE:events_asan>"
  "EVENTS_MACROS=$<TARGET_FILE:events_macros_asan>"
  "PARKED=$<TARGET_FILE:parked>")

list(TRANSFORM addons REPLACE ".+" "|$<TARGET_FILE:weft_\\0>" OUTPUT_VARIABLE archives)
string(CONCAT archives "$<TARGET_FILE:weft>" ${archives})
weft_add_python_test(core_copies test_copies.py
  ENVIRONMENT "WEFTC=$<TARGET_FILE:weftc>" "ARCHIVES=${archives}")
