warptune_library(warptune_worker SOURCES channel.cpp worker.cpp serve.cpp USES warptune_core)
