weft_add_python_test(gdb test_gdb.py TIMEOUT 900 ENVIRONMENT "WEFTC=$<TARGET_FILE:weftc>")
