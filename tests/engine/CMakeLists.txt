warptune_command_test(engine_test SOURCES program_test.cpp source_test.cpp tune_test.cpp USES warptune_engine)
