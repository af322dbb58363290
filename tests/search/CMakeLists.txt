warptune_test(search_test SOURCES space_test.cpp strategy_test.cpp turns_test.cpp USES warptune_strategies)
