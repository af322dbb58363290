warptune_test(search_test SOURCES climb_test.cpp space_test.cpp strategy_test.cpp turns_test.cpp USES warptune_strategies)
