# Each topic runs under the sanitisers, and again as shipped, with the frame pool on.
function(sync_test topic)
  weft_add_test(sync_${topic} ${topic}.c ${ARGN} BUILDS asan plain LIBRARIES test_support)
endfunction()

sync_test(channels)
sync_test(coroutines)
sync_test(events)
sync_test(fairness)
sync_test(generators)
sync_test(keys)
sync_test(loans)
sync_test(locks)
sync_test(losers)
sync_test(misuse)
sync_test(partners)
sync_test(select)
sync_test(ties)

set(CMAKE_C_EXTENSIONS OFF)
sync_test(macro_form WITHOUT_WEFTC OPTIONS -pedantic)
unset(CMAKE_C_EXTENSIONS)

weft_add_python_test(sync_compilers test_compilers.py ENVIRONMENT "WEFTC=$<TARGET_FILE:weftc>")
