# The freestanding core on the host, under the sanitisers. tests/firmware runs it on a Cortex-M.
include(WeftFreestanding)
target_compile_options(weft_freestanding PRIVATE -Og PUBLIC ${WEFT_FLAGS_asan} -UNDEBUG)
target_link_options(weft_freestanding PUBLIC ${WEFT_FLAGS_asan})
set_target_properties(weft_freestanding PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

# Editors and linters should see each file once. This is never built, and tells them of the port's.
file(GLOB port CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/src/os/freestanding/*.c")
add_library(freestanding_port OBJECT EXCLUDE_FROM_ALL ${port})
target_include_directories(freestanding_port PRIVATE "${PROJECT_SOURCE_DIR}/src")
target_link_libraries(freestanding_port PRIVATE weft_freestanding)

weft_add_test(os_heap heap.c BUILDS freestanding WITHOUT_WEFTC)
weft_add_test(os_platform platform.c BUILDS freestanding)
