file(GLOB sources CONFIGURE_DEPENDS core/*.c io/*.c port/posix.c reactor/*.c)

add_library(weft STATIC ${sources})
target_include_directories(weft PUBLIC ${PROJECT_SOURCE_DIR}/include PRIVATE .)
target_compile_definitions(weft PRIVATE _GNU_SOURCE)
