warptune_library(warptune_explain SOURCES explain.cpp USES warptune_device)
