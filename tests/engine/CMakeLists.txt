warptune_command_test(engine_test SOURCES source_test.cpp tune_test.cpp USES warptune_engine)
