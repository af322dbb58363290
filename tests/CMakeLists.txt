find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
include(GoogleTest)

if(WARPTUNE_PCH)
    file(CONFIGURE OUTPUT empty.cpp CONTENT "")
    add_library(warptune_test_headers OBJECT EXCLUDE_FROM_ALL ${CMAKE_CURRENT_BINARY_DIR}/empty.cpp)
    target_link_libraries(warptune_test_headers PRIVATE warptune_settings GTest::gmock nlohmann_json::nlohmann_json)
    target_compile_options(warptune_test_headers PRIVATE -O0)
    target_precompile_headers(warptune_test_headers PRIVATE <fmt/format.h> <gmock/gmock.h> <nlohmann/json.hpp>)
    set_target_properties(warptune_test_headers PROPERTIES UNITY_BUILD OFF)
endif()

# warptune_test(NAME SOURCES file... [USES target...] [LABEL label])
# Tests find their files through WARPTUNE_SOURCE_DIR. Property tests run with a fixed seed.
function(warptune_test name)
    cmake_parse_arguments(arg "" "LABEL" "SOURCES;USES" ${ARGN})
    add_executable(${name} ${arg_SOURCES})
    target_link_libraries(${name} PRIVATE warptune_settings GTest::gmock GTest::gtest_main rapidcheck ${arg_USES})
    target_compile_definitions(${name} PRIVATE WARPTUNE_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                               WARPTUNE_NVCC="${WARPTUNE_NVCC}")
    # Optimising test code costs more time than it saves.
    target_compile_options(${name} PRIVATE -O0)
    if(WARPTUNE_PCH)
        target_precompile_headers(${name} REUSE_FROM warptune_test_headers)
    endif()
    set_target_properties(${name} PROPERTIES EXCLUDE_FROM_ALL ON)
    add_dependencies(tests ${name})
    if(NOT arg_LABEL)
        set(arg_LABEL host)
    endif()
    # Two tests timing on one GPU would disturb each other.
    if(arg_LABEL STREQUAL gpu)
        set(prefix TEST_PREFIX gpu.)
        set(lock RESOURCE_LOCK gpu)
    endif()
    gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 ${prefix}
                         PROPERTIES ${lock} LABELS ${arg_LABEL} TIMEOUT 600 ENVIRONMENT RC_PARAMS=seed=1)
endfunction()

# The same, for tests that run the command through support/command.hpp.
function(warptune_command_test name)
    warptune_test(${name} ${ARGN})
    target_link_libraries(${name} PRIVATE nlohmann_json::nlohmann_json)
    target_compile_definitions(${name} PRIVATE WARPTUNE_COMMAND="$<TARGET_FILE:warptune>"
                               WARPTUNE_TEST_DRIVER="$<TARGET_FILE:warptune_test_driver>"
                               WARPTUNE_TEST_CACHE="${PROJECT_BINARY_DIR}/tests/cache")
    add_dependencies(${name} warptune warptune_test_driver)
endfunction()

add_custom_target(tests ALL)
foreach(folder driver core search db source ptx rewrite output templates engine cli explain cluster library install formats fuzz durability platforms report gpu capture
        run differential patch python released)
    add_subdirectory(${folder})
endforeach()

# It stands in for the GPU, and interprets too much PTX to be slowed down.
set_target_properties(warptune_test_driver PROPERTIES UNSANITIZED ON)
