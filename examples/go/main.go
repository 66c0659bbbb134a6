// Streams a million boards to a ladders server, and reads the answers while it writes.
//
// docs/clients.md shows how to generate the laddersv1 package and run this.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"

	"google.golang.org/grpc"

	"example.com/laddersv1"
)

const boards = 1_000_000

func main() {
	if len(os.Args) != 2 {
		log.Fatal("give the server's address, such as 127.0.0.1:50051")
	}
	if err := run(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func run(address string) error {
	// This form also suits Debian's grpc-go 1.33. From 1.63 on, grpc.NewClient replaces it.
	connection, err := grpc.Dial(address, grpc.WithInsecure())
	if err != nil {
		return err
	}
	defer connection.Close()
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	stream, err := laddersv1.NewSolverClient(connection).SolveStream(ctx)
	if err != nil {
		return err
	}

	// Sending needs a goroutine of its own. The server stops reading boards while too many of
	// their answers are unread, so a client that sent everything first would hang.
	go send(stream)

	answered, moves := 0, 0
	for {
		solution, err := stream.Recv()
		if errors.Is(err, io.EOF) {
			fmt.Printf("%d boards, %d moves\n", answered, moves)
			return nil
		}
		if err != nil {
			return fmt.Errorf("after %d answers: %w", answered, err)
		}
		answered++
		// Beside an error, the moves would read as 0.
		if bad := solution.GetError(); bad != nil {
			return fmt.Errorf("board %d: %s", answered, bad.GetMessage())
		}
		moves += int(solution.GetMoves())
	}
}

// send ignores errors, because Recv reports why the stream broke.
func send(stream laddersv1.Solver_SolveStreamClient) {
	for index := 0; index < boards; index++ {
		ladder := &laddersv1.Jump{Source: 2, Target: uint32(2 + index%99)}
		track := &laddersv1.Track{Squares: 100, Jumps: []*laddersv1.Jump{ladder}}
		if stream.Send(&laddersv1.Board{Layout: &laddersv1.Board_Track{Track: track}}) != nil {
			return
		}
	}
	_ = stream.CloseSend()
}
