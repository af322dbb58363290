warptune_library(warptune_output
    SOURCES arch_guards.cpp arithmetic.cpp beside.cpp building_comment.cpp constants.cpp cpp_text.cpp dispatch.cpp
            enclosure.cpp export.cpp guards.cpp heading.cpp launcher.cpp launcher_interface.cpp measuring_function.cpp
            merge.cpp nvrtc_form.cpp route_function.cpp selftest.cpp stored_source.cpp texture_handle.cpp
    USES warptune_compare warptune_source nlohmann_json::nlohmann_json)
warptune_embed(warptune_output export_files helpers.cuh macro_checks.cuh selftest_data.cuh selftest_run.cuh)
