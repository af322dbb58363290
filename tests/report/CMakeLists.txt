warptune_command_test(report_test SOURCES browser.cpp command_test.cpp page_test.cpp table_test.cpp
                      USES warptune_report)
