weft_add_python_test(layers test_layers.py
  ENVIRONMENT "OBJECTS=$<JOIN:$<TARGET_OBJECTS:weft_objects>,|>")
