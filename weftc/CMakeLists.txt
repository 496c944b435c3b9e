file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)

add_executable(weftc ${sources})
target_include_directories(weftc PRIVATE "${CMAKE_CURRENT_SOURCE_DIR}")
target_compile_definitions(weftc PRIVATE _GNU_SOURCE WEFT_VERSION="${PROJECT_VERSION}")
target_link_libraries(weftc PRIVATE LibClang::LibClang Threads::Threads)
