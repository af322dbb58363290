warptune_library(warptune_source
    SOURCES token.cpp syntax.cpp macro.cpp condition.cpp file.cpp headers.cpp code_stream.cpp preprocessor.cpp
            outline.cpp outline_declaration.cpp name_index.cpp locals.cpp edits.cpp closure.cpp print_tokens.cpp extract.cpp
            namesakes.cpp unit.cpp members.cpp listing.cpp writer.cpp sharing.cpp program.cpp
            all_macros.cpp passages.cpp needed_code.cpp
            nvcc_macros.cpp nvcc_needs.cpp nvcc_options.cpp
            extern_variables.cpp whole_file.cpp later_overloads.cpp lambda_place.cpp lambda_struct.cpp
    USES warptune_files)
target_compile_definitions(warptune_source PRIVATE WARPTUNE_PROCESSOR="${CMAKE_SYSTEM_PROCESSOR}")

# The stand-ins are named as code includes them, so they are embedded from their own folder.
add_subdirectory(stand_ins)
target_link_libraries(warptune_source PRIVATE warptune_stand_ins)
