# recipes.c includes the code of the guide's last section.
set(guide "${PROJECT_SOURCE_DIR}/docs/embedding.md")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${guide}")
file(READ "${guide}" text)
string(FIND "${text}" "## Awaiting a callback" start)
string(SUBSTRING "${text}" ${start} -1 text)
string(REPLACE "```c\n" "*/\n" text "${text}")
string(REPLACE "```\n" "/*\n" text "${text}")
file(CONFIGURE OUTPUT recipes.inc CONTENT "/*\n@text@*/\n" @ONLY)

weft_add_test(uv_host host.c fixture.c EACH_BACKEND LIBRARIES weft_uv_asan io_fixture)
weft_add_test(uv_recipes recipes.c fixture.c EACH_BACKEND ENVIRONMENT UV_THREADPOOL_SIZE=1
              OPTIONS "-I${CMAKE_CURRENT_BINARY_DIR}" LIBRARIES weft_uv_asan io_fixture)
