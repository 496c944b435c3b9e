# spy.c stands between the library and these.
set(wrapped accept4 epoll_ctl epoll_wait malloc recv send socket syscall weft__frame_new)
list(TRANSFORM wrapped PREPEND "-Wl,--wrap=")

foreach(topic cancel close fairness socket stream)
  weft_add_test(io_${topic} ${topic}.c fixture.c spy.c LIBRARIES ${wrapped})
endforeach()

weft_add_python_test(io_echo test_echo.py ENVIRONMENT
  "ECHO=$<TARGET_FILE:echo_asan>"
  "ECHO_LOAD=$<TARGET_FILE:echo_load_asan>")
