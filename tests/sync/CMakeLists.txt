# Each topic runs under the sanitisers, and again as shipped, with the frame pool on.
function(concurrency_test topic)
  weft_add_test(concurrency_${topic} ${topic}.c ${ARGN} BUILDS asan plain LIBRARIES test_support)
endfunction()

concurrency_test(channels)
concurrency_test(coroutines)
concurrency_test(fairness)
concurrency_test(generators)
concurrency_test(loans)
concurrency_test(locks)
concurrency_test(losers)
concurrency_test(slices)
concurrency_test(macro_form WITHOUT_WEFTC OPTIONS -pedantic)
concurrency_test(misuse)
concurrency_test(owned_groups)
concurrency_test(race)
concurrency_test(scale)
concurrency_test(scopes)
concurrency_test(select)
concurrency_test(spawning)
concurrency_test(test_mode)
concurrency_test(ties)

set_target_properties(concurrency_macro_form concurrency_macro_form_plain
  PROPERTIES C_EXTENSIONS OFF)

weft_add_test(concurrency_memory memory.c BUILDS plain LIBRARIES test_support)
weft_add_test(concurrency_memory_long memory.c BUILDS plain LIBRARIES test_support
  OPTIONS -DSCOPES=10000000 LABELS long)
set_target_properties(concurrency_memory_long_plain PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

weft_add_python_test(concurrency_compilers test_compilers.py)
