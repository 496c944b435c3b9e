add_library(buffer_sources OBJECT sources.c)
weft_enable(buffer_sources LIBRARY PkgConfig::cmocka)
target_include_directories(buffer_sources PRIVATE .. "${PROJECT_SOURCE_DIR}/include")
target_compile_definitions(buffer_sources PRIVATE _GNU_SOURCE)

# sources.c stands between the library and these.
set(wrapped calloc malloc realloc sendmsg)
list(TRANSFORM wrapped PREPEND "-Wl,--wrap=")
set(shared buffer_sources io_fixture ${wrapped})

foreach(topic arms copy model writing)
  weft_add_test(buffer_${topic} ${topic}.c EACH_BACKEND LIBRARIES ${shared})
endforeach()
weft_add_test(buffer_custom custom.c ../support/child.c EACH_BACKEND LIBRARIES ${shared})
weft_add_long_run(buffer_arms EACH_BACKEND ENVIRONMENT WEFT_TIES=100000)
weft_add_long_run(buffer_model EACH_BACKEND ENVIRONMENT WEFT_SEEDS=1-20000)

# Loops keep no spare buffers under AddressSanitizer.
weft_add_test(buffer_reading reading.c BUILDS asan plain EACH_BACKEND LIBRARIES ${shared})

weft_add_test(buffer_idle idle.c BUILDS plain EACH_BACKEND LIBRARIES io_fixture)
weft_add_long_run(buffer_idle_plain EACH_BACKEND ENVIRONMENT WEFT_CONNECTIONS=15000)
