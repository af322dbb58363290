// The subcommands of `warptune`, each in a file of its own.
#pragma once

#include "tools/warptune/command_line.hpp"

namespace warptune {

struct Command {
    std::string name;
    std::string operands;  // for the usage line
    std::string summary;
    Options options;
    // Results go to standard output, and progress to standard error. Failure is an exception.
    void (*run)(const CommandLine&);
};

Command tune_command();
Command run_program_command();
Command apply_command();
Command capture_command();
Command init_command();
Command check_command();
Command query_command();
Command export_command();
Command results_command();
Command report_command();
Command replay_command();
Command list_command();
Command devices_command();
Command db_list_command();
Command db_merge_command();
Command db_prune_command();
Command db_check_command();

}  // namespace warptune
