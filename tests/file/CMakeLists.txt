weft_add_sanitized_program(checksum)
weft_add_python_test(file_checksum test_checksum.py EACH_BACKEND ENVIRONMENT
  "CHECKSUM=$<TARGET_FILE:checksum_asan>")
