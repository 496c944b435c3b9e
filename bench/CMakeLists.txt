add_executable(parked parked.c)
weft_enable(parked)
