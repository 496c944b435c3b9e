# What the keyword SIMULATED links into a test.
add_library(on_sim OBJECT EXCLUDE_FROM_ALL
  descriptors.c files.c host.c left_out.c loops.c sockets.c)
target_link_libraries(on_sim PRIVATE PkgConfig::cmocka)
target_include_directories(on_sim PRIVATE
  "${PROJECT_SOURCE_DIR}/include" "${PROJECT_SOURCE_DIR}/src" "${PROJECT_SOURCE_DIR}/tests")
target_compile_definitions(on_sim PRIVATE _GNU_SOURCE)
target_compile_options(on_sim PRIVATE -O0)
foreach(call weft__handle_descriptor weft__os_now weft__run
             weft_loop_free weft_loop_new weft_loop_run)
  target_link_options(on_sim INTERFACE LINKER:--wrap=${call})
endforeach()
