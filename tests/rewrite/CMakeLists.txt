warptune_command_test(rewrite_test SOURCES arithmetic_test.cpp breach_test.cpp grid_test.cpp hazards_test.cpp kernels_test.cpp knobs_test.cpp
                      blocks_test.cpp overloads_test.cpp routes_test.cpp spread_test.cpp tree_test.cpp wide_test.cpp
                      USES warptune_generator warptune_test_driver warptune_test_nvrtc)
