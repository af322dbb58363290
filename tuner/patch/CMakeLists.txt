warptune_library(warptune_patch
    SOURCES changes.cpp folder_files.cpp generated.cpp in_place.cpp kernel_heads.cpp
            launch_sites.cpp patch.cpp routing.cpp site_numbers.cpp tuned_source.cpp users_file.cpp watch.cpp winners.cpp
    USES warptune_output warptune_program)
warptune_embed(warptune_patch patch_files launch.cuh text_digest.hpp)
