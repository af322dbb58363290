warptune_command_test(cli_test
    SOURCES bad_input_test.cpp data_test.cpp features_test.cpp lookup_test.cpp survival_test.cpp traps_test.cpp
            other_calls_test.cpp varying_output_test.cpp variables_test.cpp replay_test.cpp
            verification_test.cpp cache_test.cpp boards_test.cpp nvcc_test.cpp rounding_test.cpp simplest_test.cpp
            energy_test.cpp staleness_test.cpp
    USES warptune_device warptune_program)
warptune_command_test(keys_test SOURCES keys_test.cpp USES warptune_db)
