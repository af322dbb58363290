warptune_library(warptune_worker SOURCES channel.cpp serve.cpp worker.cpp worker_program.cpp USES warptune_core)
file(RELATIVE_PATH command_from_modules ${CMAKE_INSTALL_FULL_LIBDIR}/warptune ${CMAKE_INSTALL_FULL_BINDIR})
target_compile_definitions(warptune_worker PRIVATE WARPTUNE_COMMAND_FROM_MODULES="${command_from_modules}")
