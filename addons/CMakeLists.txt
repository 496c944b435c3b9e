include(WeftAddon)
weft_add_addon(uv "libuv>=1.19" "Weft tasks inside a libuv loop")
