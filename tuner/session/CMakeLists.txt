warptune_library(warptune_session
    SOURCES energy.cpp finals.cpp general_variant.cpp knobs.cpp other_calls.cpp pipeline.cpp race.cpp scheduler.cpp
            screening.cpp search.cpp second_call.cpp session.cpp simplest.cpp small_calls.cpp warnings.cpp
    USES warptune_device warptune_explain warptune_strategies)
