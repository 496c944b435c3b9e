# Objects rather than an archive, since they call whichever build of libweft the test links.
add_library(io_fixture OBJECT fixture.c)
weft_enable(io_fixture LIBRARY PkgConfig::cmocka)
target_include_directories(io_fixture PRIVATE
  "${PROJECT_SOURCE_DIR}/include" "${PROJECT_SOURCE_DIR}/src")
target_compile_definitions(io_fixture PRIVATE _GNU_SOURCE)

# spy.c stands between the library and these.
set(wrapped accept4 epoll_ctl epoll_wait malloc recv send socket syscall weft__frame_new)
list(TRANSFORM wrapped PREPEND "-Wl,--wrap=")

foreach(topic cancel close fairness socket stream)
  weft_add_test(io_${topic} ${topic}.c spy.c EACH_BACKEND LIBRARIES io_fixture ${wrapped})
endforeach()

weft_add_python_test(io_echo test_echo.py EACH_BACKEND ENVIRONMENT
  "ECHO=$<TARGET_FILE:echo_asan>"
  "ECHO_LOAD=$<TARGET_FILE:echo_load_asan>")
