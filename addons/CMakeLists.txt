include(WeftAddon)
