warptune_library(warptune_worker SOURCES channel.cpp serve.cpp worker.cpp worker_program.cpp USES warptune_core)
