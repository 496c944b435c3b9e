foreach(topic analysis cases coverage csmith defer_model differential frames fuzz hardening launcher
              messages source_forms)
  weft_add_python_test(weftc_${topic} test_${topic}.py TIMEOUT 900)
endforeach()

weft_add_python_test(weftc_csmith_long test_csmith.py LABELS long TIMEOUT 14400
                     ENVIRONMENT WEFT_SEEDS=1-1000 "WEFTC=$<TARGET_FILE:weftc>")
weft_add_python_test(weftc_defer_model_long test_defer_model.py LABELS long TIMEOUT 3600
                     ENVIRONMENT WEFT_SEEDS=1-100)
weft_add_python_test(weftc_fuzz_long test_fuzz.py LABELS long TIMEOUT 7200
                     ENVIRONMENT WEFT_SEEDS=1-5000)
