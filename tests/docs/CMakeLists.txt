weft_add_python_test(docs_pages test_pages.py)
weft_add_python_test(docs_programs test_programs.py TIMEOUT 600 ENVIRONMENT
  "WEFTC=$<TARGET_FILE:weftc>")
