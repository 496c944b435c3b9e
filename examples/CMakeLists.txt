add_executable(events_macros events_macros.c)
target_link_libraries(events_macros PRIVATE weft)

foreach(example echo echo_load events tree workers)
  add_executable(${example} ${example}.c)
  weft_enable(${example})
endforeach()

add_executable(order order/fulfil.c order/main.c)
weft_enable(order)
