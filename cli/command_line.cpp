// The only file that sees CLI11, which is slow to compile.

#include "cli/command_line.hpp"

#include <fmt/format.h>
#include <CLI/CLI.hpp>

#include <charconv>
#include <map>

#include "cli/output.hpp"

namespace tenloom::cli {
namespace {

constexpr std::string_view version = TENLOOM_VERSION;
constexpr int most_threads = 512;

constexpr const char* main_footer = R"(Examples:
  tenloom run mm.ten a.npy b.npy -o c.npy
  tenloom emit mm.ten --to cpp -o mm.cpp
  tenloom bench mm.ten --random --dim n=512
  tenloom check mm.ten
  tenloom tune mm.ten --dim n=512 -o tuned.ten

`tenloom run --help` and the like list the options of a subcommand.
The exit status is 0, 1 for a mistake in a program or its files, or 2 for wrong usage.)";

constexpr const char* run_footer = R"(Examples:
  tenloom run mm.ten a.npy b.npy                      print the outputs
  tenloom run mm.ten a.npy b.npy -o c.npy             save them
  tenloom run mm.ten --random --dim n=100 --compare   test the compiled code)";

constexpr const char* emit_footer = R"(Forms that hold every function of the file, or those that --fn names:
  cpp        one C++ file that needs nothing else
  header     the entry points' declarations, in C
  llvm, asm  LLVM IR, or assembly
  object     an object file; needs -o
  shared     a shared library; needs -o
  text       the program, as Tenloom prints it
Forms that hold the last function, or the one that --fn names:
  loops      the loop nest
  schedule   the function and its schedule, as a .ten file to edit
  jaxpr      the JSON that it was read from, with its constants
  dot        the graph of tensors, for Graphviz

Examples:
  tenloom emit mm.ten --to cpp --target avx512,avx2,generic -o mm.cpp
  tenloom emit mm.ten --to loops)";

constexpr const char* bench_footer = R"(Examples:
  tenloom bench mm.ten a.npy b.npy
  tenloom bench mm.ten --random --dim n=512 --threads 1 --json)";

constexpr const char* check_footer =
    R"(Each answer is "proved", "checked at run time", "unknown" or a counterexample. Only the last makes the exit status 1.

Examples:
  tenloom check mm.ten
  tenloom check mm.ten --target neon --dim n=100)";

constexpr const char* tune_footer =
    R"(With no inputs, it uses random ones. Ctrl-C ends the search, and keeps the best so far.

Examples:
  tenloom tune mm.ten --dim n=512 -o tuned.ten
  tenloom tune mm.ten a.npy b.npy --budget 120 -o tuned.ten)";

const std::map<std::string, std::variant<Format, View>> forms = {
    {"cpp", Format::cpp},       {"header", Format::header}, {"llvm", Format::llvm}, {"asm", Format::assembly},
    {"object", Format::object}, {"shared", Format::shared}, {"loops", View::loops}, {"schedule", View::schedule},
    {"text", View::text},       {"jaxpr", View::jaxpr},     {"dot", View::dot}};

DimensionValue parse_dimension(const std::string& word) {
  const std::size_t equals = word.find('=');
  if (equals != 0 && equals != std::string::npos) {
    const char* end = word.data() + word.size();
    std::int64_t value = 0;
    const auto [stop, error] = std::from_chars(word.data() + equals + 1, end, value);
    if (error == std::errc() && stop == end && value >= 0) return {word.substr(0, equals), value};
  }
  throw CLI::ValidationError(fmt::format("--dim takes a name and a size of 0 or more, as in n=100, but got {}", word));
}

using Take = std::function<void(const std::string&)>;

/// Adds an option that takes one word.
CLI::Option* add_single(CLI::App& command, const std::string& name, const std::string& value,
                        const std::string& description, const Take& take) {
  return command.add_option_function<std::string>(name, take, description)->type_name(value);
}

/// Adds an option that can be repeated, and takes one word each time, so that it never swallows a file's name.
void add_repeated(CLI::App& command, const std::string& name, const std::string& value, const std::string& description,
                  const Take& take) {
  command.add_option(name)->description(description)->type_name(value)->take_all()->each(take);
}

void add_file(CLI::App& command, std::filesystem::path& file) {
  add_single(command, "FILE", "", "The program: a .ten file, or a jaxpr as .json", [&](auto& word) {
    file = word;
  })->required();
}

void add_compiler_options(CLI::App& command, Options& options) {
  add_single(command, "--backend", "NAME", "What runs a function: llvm (the default), cpp or reference",
             [&](auto& word) { options.backend = word == "cpp" ? Backend::cpp : Backend::llvm; })
      ->check(CLI::IsMember({"llvm", "cpp", "reference"}).description(""));
  command.add_option("--threads", options.threads, "How many threads run it; by default one for each CPU")
      ->type_name("N")
      ->check(CLI::Range(0, most_threads).description(""));
  command.add_option("--target", options.target, "native (the default), avx512, avx2, neon or generic")
      ->type_name("NAME");
  command.add_flag("--strict", options.strict)->description("Use no faster algorithm that rounds differently");
  command.add_flag_callback("--no-cache", [&] { options.cache = false; }, "Compile afresh, and keep nothing");
}

void add_invocation(CLI::App& command, Invocation& invocation) {
  add_file(command, invocation.file);
  CLI::Option* inputs = command.add_option_function<std::vector<std::string>>(
      "INPUT", [&](auto& words) { invocation.inputs.assign(words.begin(), words.end()); },
      "A .npy file for each input, in order");
  command.add_flag("--random", invocation.random, "Use seeded random values as the inputs")
      ->excludes(inputs->type_name(""));
  add_repeated(command, "--dim", "NAME=SIZE", "A dimension that no input file fixes; repeatable",
               [&](auto& word) { invocation.dimensions.push_back(parse_dimension(word)); });
  add_single(command, "--fn", "NAME", "The function; by default the file's last",
             [&](auto& word) { invocation.function = word; });
  add_compiler_options(command, invocation.options);
  command.get_option("--backend")->each([&](const std::string& word) { invocation.reference = word == "reference"; });
}

void check(const RunRequest& request) {
  if (request.compare && request.invocation.reference) {
    throw CLI::ValidationError("--compare needs a back end to compare with the reference: llvm or cpp");
  }
  for (auto output = request.outputs.begin(); output != request.outputs.end(); ++output) {
    if (std::any_of(request.outputs.begin(), output, [&](auto& earlier) { return is_same_file(earlier, *output); }))
      throw CLI::ValidationError(fmt::format("-o names {} twice", output->string()));
  }
}

void check(const EmitRequest& request) {
  const auto* format = std::get_if<Format>(&request.form);
  if (format && (*format == Format::object || *format == Format::shared) && !request.output) {
    throw CLI::ValidationError("--to object and --to shared write binary files, and need -o");
  }
  if (!request.takes_module() && request.functions.size() > 1) {
    throw CLI::ValidationError("--to loops, schedule, jaxpr and dot show one function, so they take only one --fn");
  }
  if (request.depfile && is_same_file(*request.depfile, *request.output)) {
    throw CLI::ValidationError("--depfile and -o name the same file");
  }
}

CLI::App& add_run(CLI::App& app, RunRequest& request) {
  CLI::App& command = *app.add_subcommand("run", "Run a function, and print or save its outputs")->footer(run_footer);
  add_repeated(command, "-o,--output", "PATH", "A .npy file to write; give one for each output, or none to print them",
               [&](auto& word) { request.outputs.emplace_back(word); });
  command.add_flag("--compare", request.compare, "Name the first stage and index that differ from the reference");
  add_invocation(command, request.invocation);
  return *command.callback([&] { check(request); });
}

CLI::App& add_emit(CLI::App& app, EmitRequest& request) {
  CLI::App& command = *app.add_subcommand("emit", "Write code to ship, or a view of the program")->footer(emit_footer);
  add_file(command, request.file);
  add_single(command, "--to", "FORM", "What to write: see below", [&](auto& word) { request.form = forms.at(word); })
      ->required()
      ->check(CLI::IsMember(forms).description(""));
  CLI::Option* output = add_single(command, "-o,--output", "PATH", "The file to write; by default standard output",
                                   [&](auto& word) { request.output = word; });
  add_single(command, "--depfile", "PATH", "Also list the files that were read, as a rule for make", [&](auto& word) {
    request.depfile = word;
  })->needs(output);
  add_repeated(command, "--fn", "NAME", "A function to write; repeatable",
               [&](auto& word) { request.functions.push_back(word); });
  add_compiler_options(command, request.options);
  return *command.callback([&] { check(request); });
}

CLI::App& add_bench(CLI::App& app, BenchRequest& request) {
  CLI::App& command = *app.add_subcommand("bench", "Time a function's build and its calls")->footer(bench_footer);
  command.add_flag("--json", request.json, "Print the figures as one JSON object");
  command.add_flag("--profile", request.profile, "Also time each fused group, against the limits of the machine");
  command.add_option("--seconds", request.seconds, "How long to time calls for; by default 0.5")
      ->type_name("S")
      ->check(CLI::Range(0.001, 3600.0).description(""));
  add_invocation(command, request.invocation);
  return command;
}

CLI::App& add_check(CLI::App& app, CheckRequest& request) {
  CLI::App& command =
      *app.add_subcommand("check", "Check types and shapes, and prove the loops safe")->footer(check_footer);
  add_file(command, request.file);
  command
      .add_option("--operations", request.options.operations,
                  fmt::format("The solver's operations for each question; by default {}", request.options.operations))
      ->type_name("N")
      ->check(CLI::Range(std::int64_t{1}, std::int64_t{1} << 50).description(""));
  add_repeated(command, "--dim", "NAME=SIZE", "Prove for just this value of a dimension; repeatable",
               [&](auto& word) { request.options.dimensions.push_back(parse_dimension(word)); });
  add_single(command, "--fn", "NAME", "The function; by default the file's last",
             [&](auto& word) { request.function = word; });
  add_compiler_options(command, request.options.compiler);
  return command;
}

CLI::App& add_tune(CLI::App& app, TuneRequest& request) {
  CLI::App& command = *app.add_subcommand("tune", "Search for a faster schedule, and write it")->footer(tune_footer);
  command.add_option("--budget", request.budget, "How long to search for; by default 30")
      ->type_name("SECONDS")
      ->check(CLI::Range(0.0, 1e6).description(""));
  add_single(command, "-o,--output", "PATH", "The .ten file to write; by default standard output",
             [&](auto& word) { request.output = word; });
  add_invocation(command, request.invocation);
  return *command.callback([&] {
    if (request.invocation.reference)
      throw CLI::ValidationError("tune needs a back end that follows a schedule: llvm or cpp");
  });
}

}  // namespace

Request parse_command_line(int count, const char* const* words) {
  RunRequest run;
  EmitRequest emit;
  BenchRequest bench;
  CheckRequest check;
  TuneRequest tune;
  CLI::App app("Tenloom, a tensor-expression compiler.", "tenloom");
  app.footer(main_footer)->require_subcommand(0, 1);
  app.set_version_flag("--version", fmt::format("tenloom {}", version));
  const CLI::App& run_command = add_run(app, run);
  const CLI::App& emit_command = add_emit(app, emit);
  const CLI::App& bench_command = add_bench(app, bench);
  const CLI::App& check_command = add_check(app, check);
  const CLI::App& tune_command = add_tune(app, tune);
  try {
    app.parse(count, words);
  } catch (const CLI::CallForHelp&) {
    return PrintRequest{app.help()};
  } catch (const CLI::CallForVersion& call) {
    return PrintRequest{fmt::format("{}\n", call.what())};
  } catch (const CLI::ParseError& error) {
    const std::vector<CLI::App*> chosen = app.get_subcommands();
    throw UsageError(error.what(),
                     fmt::format("see `tenloom {}--help`", chosen.empty() ? "" : chosen[0]->get_name() + " "));
  }
  if (run_command.parsed()) return run;
  if (emit_command.parsed()) return emit;
  if (bench_command.parsed()) return bench;
  if (check_command.parsed()) return check;
  if (tune_command.parsed()) return tune;
  throw UsageError("a subcommand is needed: run, emit, bench, check or tune", "see `tenloom --help`");
}

void perform(const PrintRequest& request) { print(request.text); }

}  // namespace tenloom::cli
