warptune_library(warptune_recorder
    SOURCES allocations.cpp cache_model.cpp content_store.cpp cupti_clock.cpp event_clock.cpp files.cpp graph_copy.cpp
            host_clock.cpp launch_taker.cpp parameters.cpp record.cpp recorder.cpp snapshot.cpp tally.cpp texture_objects.cpp winner_times.cpp
    USES warptune_capture_protocol warptune_run)
target_include_directories(warptune_recorder SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
