warptune_command_test(engine_test
    SOURCES fair_order_test.cpp general_variant_test.cpp program_test.cpp source_test.cpp timers_test.cpp
            tune_test.cpp
    USES warptune_engine)
