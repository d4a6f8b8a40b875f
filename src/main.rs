fn main() -> std::process::ExitCode {
    voter::main()
}
