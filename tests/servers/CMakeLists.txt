foreach(program chat proxy)
  weft_add_sanitized_program(${program})
endforeach()

weft_add_python_test(servers_chat test_chat.py EACH_BACKEND ENVIRONMENT
  "CHAT=$<TARGET_FILE:chat_asan>")
weft_add_python_test(servers_proxy test_proxy.py EACH_BACKEND ENVIRONMENT
  "PROXY=$<TARGET_FILE:proxy_asan>")

# The plain build, since AddressSanitizer holds on to freed memory.
weft_add_python_test(servers_proxy_load test_proxy_load.py EACH_BACKEND ENVIRONMENT
  "PROXY=$<TARGET_FILE:proxy>" WEFT_MEBIBYTES=32)
weft_add_python_test(servers_proxy_load_long test_proxy_load.py EACH_BACKEND
  LABELS long TIMEOUT 1800 ENVIRONMENT "PROXY=$<TARGET_FILE:proxy>" WEFT_MEBIBYTES=1024)
