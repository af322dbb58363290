warptune_test(db_test SOURCES catalog_test.cpp check_test.cpp energy_test.cpp format_test.cpp merge_test.cpp
                      prune_test.cpp records_test.cpp source_text_test.cpp store_test.cpp
              USES warptune_db nlohmann_json::nlohmann_json)
set_target_properties(db_test PROPERTIES UNITY_BUILD ON)
